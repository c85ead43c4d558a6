"""Where the cases of a log deviate from a model: by activity, by variant, by case and in a picture."""
