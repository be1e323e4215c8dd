"""The types that the other packages talk in: facts, results, findings and the public document."""
