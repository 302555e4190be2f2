// Package formats reads what the controller sends to receivers with libraries that others have written for those
// services. It is in this module to keep them out of the product's, and needs no cluster.
package formats
