// The peer of a small load: Node's own start and exit.
