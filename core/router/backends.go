package router

// Limited is the Routes of a router that can give weight to only so many Stacks at a time. Its CheckWeights keeps
// the limit. A release also needs the number, so that it never asks for a move that would be refused.
type Limited interface {
	MaxBackends() int
}

// MaxBackends returns the most Stacks that all routes can give weight at a time. It reports false if there is no limit.
func (t *Table) MaxBackends() (limit int, limited bool) {
	for i := range t.members {
		if routes, is := t.members[i].Routes.(Limited); is && (!limited || routes.MaxBackends() < limit) {
			limit, limited = routes.MaxBackends(), true
		}
	}
	return limit, limited
}
