ImageData = object
