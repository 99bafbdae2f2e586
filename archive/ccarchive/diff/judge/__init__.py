"""Whether something said is a decision, and whether a summary conveys it."""
