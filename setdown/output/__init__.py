"""What the commands write: results, pictures and the HTML report."""
