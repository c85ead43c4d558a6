"""What each request does, in the terms of the library and the storage. Nothing here knows HTTP."""
