"""How far two models agree on the neighbours of the tokens that they share."""
