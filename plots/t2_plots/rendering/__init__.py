"""How a chart or a table becomes pictures, LaTeX, Markdown and CSV."""
