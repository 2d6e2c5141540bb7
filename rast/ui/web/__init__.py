"""What the Gradio pages share."""
