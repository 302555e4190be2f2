package model

// RouteMatch is some requests for one host, in a form that is equal for any two routes that ask for just those.
type RouteMatch struct {
	// Front is the proxy that serves them. Routes on different fronts never meet.
	Front string
	// Requests is their path, with any other conditions.
	Requests string
}

// MaxMatches is how many of a route's matches are compared on each host, which bounds the work of indexing it.
const MaxMatches = 100

// Clash is a host on which a StackSet's routes compete with those of another. It says nothing of the other.
type Clash struct {
	Host string
	// OfStack means that it is a Stack's own host, and none that the StackSet names.
	OfStack bool
}
