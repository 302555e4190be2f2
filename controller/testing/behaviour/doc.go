// Package behaviour holds the tests that run the whole planner against the simulation, one file for each behaviour.
package behaviour
