package traffic

// Apportion shares some units out by weights that add up to Total, each to the nearest unit that the others allow.
// Any weight gets at least one, even if that takes more than there are. A tie goes to the earlier Stack.
func Apportion(units int32, weights Weights) []int32 {
	parts := make([]int32, len(weights))
	units = max(units, 0)
	left := units
	for i, weight := range weights {
		if weight > 0 {
			parts[i] = max(int32(int64(units)*int64(weight)/int64(Total)), 1)
			left -= parts[i]
		}
	}
	// owed is how far a part is below its exact share, in ten-thousandths of a unit.
	owed := func(i int) int64 { return int64(units)*int64(weights[i]) - int64(parts[i])*int64(Total) }
	for ; left > 0 && weights.Sum() == Total; left-- {
		neediest := 0
		for i := range parts {
			if owed(i) > owed(neediest) {
				neediest = i
			}
		}
		parts[neediest]++
	}
	for ; left < 0; left++ {
		richest := -1
		for i, part := range parts {
			if part > 1 && (richest < 0 || owed(i) <= owed(richest)) {
				richest = i
			}
		}
		if richest < 0 {
			break
		}
		parts[richest]--
	}
	return parts
}
