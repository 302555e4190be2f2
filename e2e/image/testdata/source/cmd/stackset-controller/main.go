// Command stackset-controller stands in for the controller, which takes minutes to compile for another platform.
package main

var version string

func main() { println(version) }
