"""Package managers, for the rules at a prompt and at a command. Neither loads the other's code."""

# Each group does one job, so a rule to use one of them speaks against the others.
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun"), ("pip", "uv", "poetry", "conda", "pipenv")
