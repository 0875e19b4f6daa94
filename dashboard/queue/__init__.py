"""The queue of runs. Its state is in the database; a broker only wakes runners."""
