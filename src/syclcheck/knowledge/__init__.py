"""Tables of facts about the world outside syclcheck. Each names its source."""
