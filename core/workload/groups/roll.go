package groups

import "slices"

// Bounds are the counts of a rolling update.
type Bounds struct {
	Replicas, Unavailable, Surge, Partition int32
}

// Slot is one index, as a rolling update sees it.
type Slot struct {
	// Wanted means that a group is to exist here, and Surge that it is for an update only.
	Wanted, Surge bool
	// Updated means that it runs the new revision, or is about to.
	Updated bool
	// Up means that it may be serving, so that replacing it has a cost. Available means that it may be counted on.
	Up, Available bool
}

// Roll returns the slots after one pass. It keeps no boundary, but counts:
//
//   - No more than Replicas+Surge are wanted, and none below Partition is replaced.
//   - An old group that is not up is replaced at once, as that costs nothing.
//   - One that is up goes, from the top, only while Replicas-Unavailable others are available.
func Roll(before []Slot, bounds Bounds) []Slot {
	slots := make([]Slot, bounds.Replicas+bounds.Surge)
	copy(slots, before)
	var old, unfinished, available int32
	for i := range slots {
		slot, index := &slots[i], int32(i)
		switch {
		case index >= bounds.Replicas && !slot.Surge:
			*slot = Slot{}
		case !slot.Wanted:
			*slot = Slot{Wanted: index < bounds.Replicas, Updated: index < bounds.Replicas && index >= bounds.Partition}
		}
		slot.Surge = slot.Wanted && index >= bounds.Replicas
		if index >= bounds.Partition && index < bounds.Replicas {
			old += one(!slot.Updated)
			unfinished += one(!slot.Updated || !slot.Available)
		}
		available += one(slot.Available)
	}
	spare := func(slot *Slot) bool {
		if slot.Up && available-one(slot.Available) < bounds.Replicas-bounds.Unavailable {
			return false
		}
		available -= one(slot.Available)
		return true
	}

	// Each group that is still to be finished may have one in its stead. Only an update makes one, never a scaling.
	surge := int(bounds.Replicas + min(bounds.Surge, unfinished))
	for i := len(slots) - 1; i >= surge && (!slots[i].Wanted || spare(&slots[i])); i-- {
		slots[i] = Slot{}
	}
	if old == 0 {
		return slots
	}
	for i := range slices.Backward(slots[:surge]) {
		if slot := &slots[i]; int32(i) >= bounds.Partition && !slot.Updated && spare(slot) {
			*slot = Slot{Wanted: true, Surge: int32(i) >= bounds.Replicas, Updated: true}
		}
	}
	return slots
}

func one(holds bool) int32 {
	if holds {
		return 1
	}
	return 0
}
