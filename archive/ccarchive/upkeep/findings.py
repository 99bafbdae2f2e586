"""How `doctor` rates what it finds."""

OK, NOTE, PROBLEM = "ok", "note", "problem"

Remark = tuple[str, str]  # a level, and the text
