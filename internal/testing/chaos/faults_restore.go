package chaos

import (
	"errors"
	"slices"
	"sync"
	"time"

	"terraform-provider-ipam/internal/model"
)

// newsTravels is how long a write can take to be announced, and then to be fetched by a running process.
const newsTravels = 5 * time.Second

var restores = []fault{
	{"snapshot restored under load", 1, func(s *strike) error { return s.restore(s.restoreSnapshot) }},
	{"snapshot restored, clients on new machines", 1, func(s *strike) error { return s.restore(s.restoreForNewMachines) }},
}

// restore takes the store back once a witness of each pool could know, lets the workers run
// into that, and then does what the guide tells an operator to.
func (s *strike) restore(goBack func(snapshot []byte) error) error {
	var snapshot []byte
	err := persist(func() (err error) {
		snapshot, err = s.cluster.Agents[0].SaveSnapshot()
		return err
	})
	for i := 0; err == nil && i < len(s.pools); i++ {
		_, err = s.timeToNextWrite(model.DefaultKeyPrefix + "/ledgers/" + s.pools[i].Name + "/head")
	}
	if err != nil {
		return err
	}
	time.Sleep(newsTravels)
	if err := goBack(snapshot); err != nil {
		return err
	}
	if err := s.awaitOperations(s.ctx, s.history.operationCount()+4*len(s.workers)); err != nil {
		return err
	}
	return s.recoverStore()
}

func (s *strike) restoreSnapshot(snapshot []byte) error {
	return persist(func() error { return s.cluster.Agents[0].RestoreSnapshot(snapshot) })
}

func (s *strike) restoreForNewMachines(snapshot []byte) error {
	s.pause.Lock()
	defer s.pause.Unlock()
	err := s.restoreSnapshot(snapshot)
	for _, c := range s.clients {
		err = errors.Join(err, c.moveToNewMachine())
	}
	return err
}

func (s *strike) recoverStore() error {
	s.pause.Lock()
	defer s.pause.Unlock()
	if err := s.direct.StartRecovery(s.ctx); err != nil {
		return err
	}
	live := map[model.ID]bool{}
	for _, w := range s.workers {
		w.forgetGone()
		for _, h := range w.holdings {
			live[h.ID] = true
		}
	}
	claims, err := s.direct.Records(s.ctx, model.Filter{})
	if err != nil {
		return err
	}
	for _, outcome := range s.direct.Free(s.ctx, slices.DeleteFunc(claims, func(c model.Claim) bool { return live[c.ID] }), nil) {
		err = errors.Join(err, outcome.Err)
	}
	// A set that shrank after the snapshot gives up its tail in the first round.
	for _, isLast := range []bool{false, true} {
		var applies sync.WaitGroup
		for _, w := range s.workers {
			applies.Go(func() { w.comeBack(isLast) })
		}
		applies.Wait()
	}
	_, finishErr := s.direct.FinishRecovery(s.ctx)
	return errors.Join(err, finishErr)
}

// comeBack applies the worker's state as it is.
func (w *worker) comeBack(mustSucceed bool) {
	w.patient = true
	defer func() { w.patient = false }()
	for _, h := range w.holdings {
		if r := w.resize(h, len(h.Blocks)); r.Code != "" && mustSucceed && !h.isGone() {
			w.run.history.violate("not recovered: %s: %s", h.Describe(), r.Detail)
		}
	}
}

// persist repeats an operator's call, since a starved server can call an election at any time.
func persist(call func() error) (err error) {
	for range 20 {
		if err = call(); err == nil {
			break
		}
		time.Sleep(time.Second)
	}
	return err
}
