"""The data that the judge of lost decisions learns from, and the script that trains it."""
