"""What a name means: modules, scopes and imports, and the calls that have to be expanded to find out."""
