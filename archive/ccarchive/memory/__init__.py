"""What goes back to the model: pins, earlier words and handoffs; and the guard."""
