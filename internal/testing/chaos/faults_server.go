package chaos

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"terraform-provider-ipam/internal/testing/testenv"
)

// route spreads the clients over some servers, as a load balancer would. So a retry can
// reach one server while the first attempt still sits in another.
func (r *run) route(servers []*testenv.Agent) {
	for i, c := range r.clients {
		c.proxy.SetTarget(servers[i%len(servers)].Address)
	}
}

// withoutLeader takes the leader out of the route, runs the outage, and waits for all three to be back.
func (s *strike) withoutLeader(outage func(leader *testenv.Agent, followers []*testenv.Agent) error) error {
	leader, err := s.cluster.Leader()
	if err != nil {
		return err
	}
	followers := slices.DeleteFunc(slices.Clone(s.cluster.Agents), func(a *testenv.Agent) bool { return a == leader })
	s.route(followers)
	defer s.route(s.cluster.Agents)
	if err := outage(leader, followers); err != nil {
		return err
	}
	return s.cluster.WaitReady()
}

func (s *strike) killLeader() error {
	return s.withoutLeader(func(leader *testenv.Agent, _ []*testenv.Agent) error {
		leader.Kill()
		delay, err := s.timeToNextWrite("")
		s.report.FailoverDelays = append(s.report.FailoverDelays, delay)
		return errors.Join(err, leader.Restart())
	})
}

// pauseLeader lasts long enough for an election, so the leader wakes up deposed, with writes in hand.
func (s *strike) pauseLeader() error {
	return s.withoutLeader(func(leader *testenv.Agent, _ []*testenv.Agent) error {
		err := leader.Pause()
		time.Sleep(s.between(2*time.Second, 4*time.Second))
		return errors.Join(err, leader.Resume())
	})
}

// loseQuorum leaves the leader alone, with writes in its log that it cannot commit.
func (s *strike) loseQuorum() error {
	return s.withoutLeader(func(leader *testenv.Agent, followers []*testenv.Agent) error {
		s.route([]*testenv.Agent{leader})
		followers[0].Kill()
		err := followers[1].Pause()
		time.Sleep(s.between(time.Second, 4*time.Second))
		return errors.Join(err, followers[1].Resume(), followers[0].Restart())
	})
}

// timeToNextWrite waits until a write that is sent from now on commits: to the given head, or to any.
func (s *strike) timeToNextWrite(head string) (time.Duration, error) {
	started := time.Now()
	err := s.ambush(func(_ *client, txn testenv.Transaction, t *trap) testenv.Action {
		if swap := txn.HeadSwap(); swap == nil || (head != "" && swap.Key != head) {
			return testenv.Pass()
		}
		return testenv.Action{Delivered: func(status int) {
			if status == http.StatusOK {
				t.spring(func() error { return nil })
			}
		}}
	})
	return time.Since(started), err
}
