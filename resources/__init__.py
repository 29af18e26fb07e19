"""Files shipped with the program: the config schema, examples, icons and styles."""
