"""From files of any supported format to drafts of records."""
