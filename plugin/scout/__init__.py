"""command-scout: the commands that a project declares, as tools. Scanning runs nothing."""
