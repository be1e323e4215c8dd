"""One experiment in each file. Each gives one result, which holds its own controls."""
