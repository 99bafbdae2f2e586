"""How `doctor` rates what it finds."""

OK, NOTE, PROBLEM = "ok", "note", "problem"
MOST_OF_A_KIND = 5

Remark = tuple[str, str]  # a level, and the text
