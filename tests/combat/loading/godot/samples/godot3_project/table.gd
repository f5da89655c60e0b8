extends Resource
export(Array, Resource) var effects = []
