"""Reading text: terms, sentences, dates and token counts. Nothing here knows the store."""
