"""From a transcript's compactions to a diff, with what is cached on the way."""
