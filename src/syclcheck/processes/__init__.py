"""Child processes, the scratch folder and signals. Every process is started through a Supervisor."""
