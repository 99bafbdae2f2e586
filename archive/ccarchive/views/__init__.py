"""Terminal, Markdown, HTML and JSON. In each of them, transcript text stays text."""
