package controller

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"terraform-provider-ipam/internal/model"
)

// moveGrace is how long the target of a move may take to resume and take its claims over.
const moveGrace = time.Hour

// orphanLog reports claims in the store that have no object. Its advice frees an address, so
// it keeps quiet about those that only seem to have none.
type orphanLog struct {
	// sightings counts the audits in a row that found each orphan.
	sightings map[model.ID]int
	// moved holds, by key, the time at which each claim was marked for a move.
	moved sync.Map
}

// observe remembers a claim that clusterctl is moving away.
func (l *orphanLog) observe(claim client.Object) {
	if _, isMoving := claim.GetAnnotations()[deleteForMove]; isMoving {
		l.moved.Store(client.ObjectKeyFromObject(claim), time.Now())
	}
}

// report believes only a second sighting, since a claim made during an audit looks orphaned
// to it. It returns whether one is awaited.
func (l *orphanLog) report(ctx context.Context, orphans []model.Claim) (isUnsure bool) {
	for key, at := range l.moved.Range {
		if time.Since(at.(time.Time)) > moveGrace {
			l.moved.Delete(key)
		}
	}
	sightings, confirmed := make(map[model.ID]int, len(orphans)), 0
	for _, claim := range orphans {
		if _, isMoving := l.moved.Load(client.ObjectKey{Namespace: claim.Namespace, Name: claim.Name}); isMoving {
			continue
		}
		sightings[claim.ID] = l.sightings[claim.ID] + 1
		switch sightings[claim.ID] {
		case 1:
			isUnsure = true
			continue
		case 2:
			log.FromContext(ctx).Info("A claim in the store has no IPAddressClaim. It stays held, since its machine may still run",
				"owner", claim.Owner, "name", claim.Name, "address", claim.Blocks[0].Addr(), "ifUnused", "ipam release "+claim.ID.String())
		}
		confirmed++
	}
	l.sightings = sightings
	orphanedClaims.Set(float64(confirmed))
	return isUnsure
}
