package model

import "time"

// Mark is a point in the life of a pool. The zero Mark is none.
type Mark struct {
	UID string `json:"uid"`
	// Epoch rises when a pool is made, imported or recovered, and Revision with every write.
	Epoch    uint64 `json:"epoch"`
	Revision uint64 `json:"revision"`
}

// IsZero reports whether there is no mark.
func (m Mark) IsZero() bool { return m.UID == "" }

// Behind reports whether other is a later mark of the same pool.
func (m Mark) Behind(other Mark) bool {
	return m.UID == other.UID && (m.Epoch < other.Epoch || (m.Epoch == other.Epoch && m.Revision < other.Revision))
}

// Recovery says that records may be missing, so that nothing may be picked.
type Recovery struct {
	Since time.Time `json:"since"`
	// Reason is one sentence about what was seen.
	Reason string `json:"reason"`
}

// Refusal is the answer of a recovering pool to what it does not do.
func (r *Recovery) Refusal(pool string) *Error {
	return Errorf(ErrRecovering, "Pool %q has been recovering since %s. Its records may lack addresses that are in use, so it picks and collects nothing.\n%s",
		pool, r.Since.Format(time.RFC3339), r.Reason).Advise(Recover)
}

// RecoveryStatus is how far a store's recovery has come.
type RecoveryStatus struct {
	// Store is set while lost pools may come back.
	Store *Recovery        `json:"store"`
	Pools []RecoveringPool `json:"pools"`
}

// RecoveringPool is a pool in recovery, with the owners of its claims.
type RecoveringPool struct {
	Pool string `json:"pool"`
	Recovery
	// Back have restored or updated a claim since the recovery began. Silent have not, which is
	// also so for a state whose claims were all there.
	Back   []string `json:"back"`
	Silent []string `json:"silent"`
}

// WitnessStatus says whether one kind of witness works for this process.
type WitnessStatus struct {
	Name string `json:"name"`
	// Off says why it does not, and is empty if it does.
	Off string `json:"off"`
}
