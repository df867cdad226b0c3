"""Tells people of alarms by e-mail, chat or webhook."""
