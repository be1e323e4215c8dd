"""What is kept out of output: secrets always, and names, places and addresses out of whatever is published."""
