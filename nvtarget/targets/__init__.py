"""The three target classes: rules turned into fast answers, and into explanations."""
