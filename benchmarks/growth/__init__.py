"""How an audit's CPU time grows with each shape of input."""
