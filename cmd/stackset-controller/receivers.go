package main

import (
	"github.com/stackshift-io/stackshift/cmd/internal/reload"
	"github.com/stackshift-io/stackshift/controller/receiver"
)

type (
	receiverEntries = reload.Entries[*receiver.Receiver]
	receiversFile   = reload.File[receiverEntries]
)

// openReceivers reads the file of --notification-receivers.
func openReceivers(path string) (*receiversFile, error) {
	return reload.Open(path, reload.List[receiver.Config, *receiver.Receiver]{Key: "receivers", New: receiver.New}.Parse)
}
