package model

// Problem is one piece of damage.
type Problem struct {
	// Pool is empty for damage to the catalog.
	Pool   string `json:"pool"`
	Key    string `json:"key"`
	Detail string `json:"detail"`
	Remedy Remedy `json:"-"`
	// Repairable is set when Repair can rebuild the key from the claims and definitions.
	Repairable bool `json:"repairable"`
}

// Checkup is the result of verifying a store.
type Checkup struct {
	Pools, Claims int
	Problems      []Problem
}

// Totals counts what an export holds. In the file, it shows that nothing was cut off.
type Totals struct {
	Pools  int `json:"pools"`
	Claims int `json:"claims"`
}

// Imported is what an import did.
type Imported struct {
	// Totals counts the pools that this run filled, and their claims.
	Totals
	// Skipped names the pools that an earlier run had finished. They were left as they are.
	Skipped []string `json:"skipped"`
}
