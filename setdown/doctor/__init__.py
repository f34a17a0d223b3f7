"""`setdown doctor`: what a live system or a bag lacks."""
