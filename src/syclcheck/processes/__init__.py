"""Child processes, the scratch folder and signals. Every process that syclcheck starts is started here."""
