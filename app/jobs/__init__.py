"""Work in the background, which goes on after a restart."""
