package groups

import "slices"

// rollBounds are the counts of a rolling update.
type rollBounds struct {
	Replicas, Unavailable, Surge, Partition int32
}

// rollSlot is one index, as a rolling update sees it.
type rollSlot struct {
	// Wanted means that a group is to exist here, and Surge that it is for an update only.
	Wanted, Surge bool
	// Updated means that it runs the new revision, or is about to.
	Updated bool
	// Up means that it may be serving, so that replacing it has a cost. Available means that it may be counted on.
	Up, Available bool
}

// rollSlots returns the slots after one pass. It keeps no boundary, but counts:
//
//   - No more than Replicas+Surge are wanted, and none below Partition is replaced.
//   - An old group that is not up is replaced at once, as that costs nothing.
//   - One that is up goes, from the top, only while Replicas-Unavailable others are available.
func rollSlots(before []rollSlot, bounds rollBounds) []rollSlot {
	slots := resized(before, bounds)
	var old, unfinished, available int32
	for i, slot := range slots {
		index := int32(i)
		if index >= bounds.Partition && index < bounds.Replicas {
			old += countIf(!slot.Updated)
			unfinished += countIf(!slot.Updated || !slot.Available)
		}
		available += countIf(slot.Available)
	}
	// takeDown gives a group up if enough others stay available, and reports whether it did.
	takeDown := func(slot *rollSlot) bool {
		if slot.Up && available-countIf(slot.Available) < bounds.Replicas-bounds.Unavailable {
			return false
		}
		available -= countIf(slot.Available)
		return true
	}

	// Each group that is still to be finished may have one in its stead. Only an update makes one, never a scaling.
	surge := int(bounds.Replicas + min(bounds.Surge, unfinished))
	for i := len(slots) - 1; i >= surge && (!slots[i].Wanted || takeDown(&slots[i])); i-- {
		slots[i] = rollSlot{}
	}
	if old == 0 {
		return slots
	}
	for i := range slices.Backward(slots[:surge]) {
		slot := &slots[i]
		if int32(i) >= bounds.Partition && !slot.Updated && takeDown(slot) {
			*slot = rollSlot{Wanted: true, Surge: int32(i) >= bounds.Replicas, Updated: true}
		}
	}
	return slots
}

// resized returns the slots with one wanted for each replica, and none past those but surge groups.
func resized(before []rollSlot, bounds rollBounds) []rollSlot {
	slots := make([]rollSlot, bounds.Replicas+bounds.Surge)
	copy(slots, before)
	for i := range slots {
		slot, index := &slots[i], int32(i)
		switch {
		case index >= bounds.Replicas && !slot.Surge:
			*slot = rollSlot{}
		case !slot.Wanted:
			*slot = rollSlot{Wanted: index < bounds.Replicas, Updated: index < bounds.Replicas && index >= bounds.Partition}
		}
		slot.Surge = slot.Wanted && index >= bounds.Replicas
	}
	return slots
}

// countIf is 1 if a condition holds, and otherwise 0.
func countIf(holds bool) int32 {
	if holds {
		return 1
	}
	return 0
}
