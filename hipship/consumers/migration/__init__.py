"""The edits with which a consumer follows a release: planned, tried with the compiler, and written as a patch."""
