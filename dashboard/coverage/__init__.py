"""Which op runs in which dtype on which backend, and who checks it."""
