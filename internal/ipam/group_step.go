package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// groupStep is one transaction of a regrouping.
type groupStep struct {
	*regrouping
	tx *ledger.Tx
	// stored is the record as a group, or nil, and group what it is becoming.
	stored, group *model.Claim
	// own is all that the group holds.
	own map[netip.Prefix]bool
	// addresses are the nodes' as far as they are settled, and nodeAt the reverse.
	addresses map[string]netip.Prefix
	nodeAt    map[netip.Prefix]string
	// sources are the other claims that addresses come from.
	sources   map[netip.Prefix]*model.Claim
	wasMarked bool
}

// step does as much as the transaction has room for, and reports whether that was all.
func (g *regrouping) step(tx *ledger.Tx, record *model.Claim) (group *model.Claim, isDone bool, err error) {
	if err := g.check(tx, record); err != nil {
		return nil, false, err
	}
	s := g.begin(tx, record)
	if err := s.settleAddresses(); err != nil {
		return nil, false, err
	}
	isStaged, err := s.stage()
	if err == nil && isStaged {
		isDone, err = s.assign()
	}
	if err != nil {
		return nil, false, err
	}
	action := model.EventClaimed
	if !g.held.CreatedAt.IsZero() {
		action = model.EventRestored
	}
	return s.group, isDone, save(tx, record, s.group, s.wasMarked, action)
}

func (g *regrouping) begin(tx *ledger.Tx, record *model.Claim) *groupStep {
	s := &groupStep{
		regrouping: g, tx: tx, stored: asGroup(record), own: map[netip.Prefix]bool{}, sources: map[netip.Prefix]*model.Claim{},
		addresses: map[string]netip.Prefix{}, nodeAt: map[netip.Prefix]string{},
	}
	families := g.families
	if families == nil {
		families = g.request.FamiliesIn(tx.Pool())
	}
	s.group = &model.Claim{
		ID: g.id, Spec: g.request.Spec, Blocks: []netip.Prefix{}, Family: families[0], MadeBy: g.maker, CreatedAt: cmp.Or(g.held.CreatedAt, tx.Clock().Store),
	}
	if s.stored != nil {
		continues(s.group, s.stored)
		s.group.Nodes, s.group.Blocks, s.group.Staged = s.stored.Nodes, s.stored.Blocks, slices.Clip(s.stored.Staged)
		s.group.Family = cmp.Or(s.stored.Family, s.group.Family)
		s.group.Removed = slices.DeleteFunc(slices.Clone(s.stored.Removed), func(n model.RemovedNode) bool { return n.Until.Before(tx.Clock().Earlier()) })
		for _, block := range s.stored.AllBlocks() {
			s.own[block] = true
		}
	}
	touch(tx, s.group, 0)
	return s
}

// asGroup reads a node claim as a group of one, and a record that a repair made as staged addresses.
func asGroup(record *model.Claim) *model.Claim {
	if record == nil || record.IsGroup() {
		return record
	}
	group := *record
	if group.Kind, group.Nodes = model.KindNodeGroup, []string{record.Name}; record.MadeBy == model.MadeByRepair {
		group.Nodes, group.Blocks, group.Staged = nil, []netip.Prefix{}, record.Blocks
	}
	return &group
}

func (s *groupStep) give(node string, block netip.Prefix) {
	s.addresses[node], s.nodeAt[block] = block, node
}

// offer gives each node that has no address yet the one that is listed for it, if no other node has that.
func (s *groupStep) offer(blocks map[string]netip.Prefix) {
	for _, node := range s.request.Nodes {
		if block, isListed := blocks[node]; isListed && !s.addresses[node].IsValid() && s.nodeAt[block] == "" {
			s.give(node, block)
		}
	}
}

// settleAddresses finds, in this order, what each node is pinned to, is remembered at, is stored
// with, had a moment ago, or can take over.
func (s *groupStep) settleAddresses() error {
	for node, a := range s.request.Pinned {
		s.give(node, addrs.Host(a))
	}
	remembered := s.held.Claim().NodeBlocks()
	s.offer(remembered)
	for _, node := range s.request.Nodes {
		if block := remembered[node]; block.IsValid() && !s.addresses[node].IsValid() {
			return model.Invalid("pinned", "Node %q is pinned to %s, which is the address of node %q.\nPin one of them to another address.", s.nodeAt[block], block.Addr(), node)
		}
		// What a restored store has for a node that its holder does not know may be another's by now.
		if err := checkNotRecovering(s.tx); err != nil && !remembered[node].IsValid() {
			return err
		}
	}
	s.offer(s.group.NodeBlocks())
	returning := map[string]netip.Prefix{}
	for _, node := range s.group.Removed {
		if s.addresses[node.Name].IsValid() || !slices.Contains(s.request.Nodes, node.Name) || !s.tx.Pool().Offers(model.KindNode, node.Block) {
			continue
		}
		if _, holder, err := s.tx.Conflict(s.id, node.Block); err != nil {
			return err
		} else if holder == nil {
			returning[node.Name] = node.Block
		}
	}
	s.offer(returning)
	return s.findSources()
}

func (s *groupStep) findSources() error {
	ids := slices.DeleteFunc(slices.Clone(s.held.Merging), func(id model.ID) bool { return id == s.id })
	for i := 0; i < len(s.vacant) && s.vacantPool() == s.id.Pool(); i++ {
		ids = append(ids, s.vacant[i].ID)
	}
	if err := s.tx.Prefetch(ids); err != nil {
		return err
	}
	for _, id := range ids {
		source, err := s.tx.Claim(id)
		if err != nil {
			return err
		}
		isMerging := source != nil && slices.Contains(s.held.Merging, id) && source.Owner == s.held.Owner
		if source == nil || source.ID == s.id || (!isMerging && !isVacantFor(source, s.request, s.tx.Clock().Earlier())) {
			continue
		}
		for member := range source.Members() {
			block := member.Blocks[0]
			isUnsettled := !s.addresses[member.Name].IsValid() && s.nodeAt[block] == "" && slices.Contains(s.request.Nodes, member.Name)
			if isUnsettled && !isMerging && addrs.FamilyOf(block.Addr()) == s.group.Family && s.request.NodeMisfit(member, s.tx.Pool()) == "" {
				s.give(member.Name, block)
			}
			if s.nodeAt[block] != "" {
				s.sources[block] = source
			}
		}
	}
	return nil
}

// stage holds every address that no other claim gives, and reports whether it got through.
func (s *groupStep) stage() (bool, error) {
	if err := s.checkQuotas(); err != nil {
		return false, err
	}
	for _, node := range s.request.Nodes {
		block := s.addresses[node]
		switch wasRetained := s.stored != nil && s.stored.IsRetained(); {
		case !block.IsValid() || s.sources[block] != nil || (s.own[block] && !wasRetained):
		case !s.tx.HasRoom():
			return false, nil
		default:
			if err := s.take(node, block, wasRetained); err != nil {
				return false, err
			}
		}
	}
	return s.pickRest()
}

// checkQuotas counts what is remembered or taken over as there already.
func (s *groupStep) checkQuotas() error {
	had := len(s.own)
	for _, block := range s.held.Blocks {
		if !s.own[block] && s.sources[block] == nil {
			had++
		}
	}
	before := model.Share{Owner: s.held.Owner, Addresses: addrs.CountOf(uint64(had + len(s.sources)))}
	if s.stored != nil && s.stored.Owner == s.group.Owner {
		before.Owner = s.group.Owner
	}
	return s.tx.CheckQuotas(before, model.Share{Owner: s.group.Owner, Addresses: addrs.CountOf(uint64(len(s.request.Nodes)))})
}

func (s *groupStep) take(node string, block netip.Prefix, wasRetained bool) (err error) {
	wasRemoved := slices.ContainsFunc(s.group.Removed, func(n model.RemovedNode) bool { return n.Block == block })
	if s.own[block] || slices.Contains(s.held.Blocks, block) {
		var isOwn bool
		isOwn, err = retakeBlock(s.tx, &s.held, s.group, block, wasRetained)
		s.wasMarked = s.wasMarked || isOwn
	} else if err = checkCanGrow(s.tx, s.id, s.request, s.group.Family); err == nil {
		err = s.takeNew(node, block, wasRemoved)
	}
	if err == nil && !s.own[block] {
		s.own[block], s.group.Staged = true, append(s.group.Staged, block)
	}
	return err
}

// takeNew holds a pinned address, or one that is reserved for a node of this group.
func (s *groupStep) takeNew(node string, block netip.Prefix, wasRemoved bool) error {
	switch _, holder, err := s.tx.Conflict(s.id, block); {
	case err != nil:
		return err
	case holder != nil:
		return alreadyHeld(fmt.Sprintf("%s, to which node %q is pinned,", block.Addr(), node), holder)
	case wasRemoved:
		return s.tx.Hold(s.group, []netip.Prefix{block})
	}
	return takeAsked(s.tx, s.group, block)
}

// pickRest picks for the nodes that have no address, and gives them rising ones in natural order.
func (s *groupStep) pickRest() (bool, error) {
	unsettled := slices.DeleteFunc(slices.Clone(s.request.Nodes), func(node string) bool { return s.addresses[node].IsValid() })
	// What is staged to be restored, for a node that has left since, may still be in use.
	spare := slices.DeleteFunc(except(s.group.Staged, s.held.Blocks), func(block netip.Prefix) bool { return s.nodeAt[block] != "" })
	if lacking := len(unsettled) - len(spare); lacking > 0 {
		if err := checkCanGrow(s.tx, s.id, s.request, s.group.Family); err != nil {
			return false, err
		}
		picked, err := find(s.tx, ledger.Pick{Spec: &s.group.Spec, Family: s.group.Family, SpareSeized: s.sparesSeized}, need{singles: lacking})
		if err != nil {
			return false, err
		}
		for len(picked) > 0 {
			if !s.tx.HasRoom() {
				return false, nil
			}
			row := 1
			for row < len(picked) && picked[row-1].Addr().Next() == picked[row].Addr() {
				row++
			}
			if err := s.tx.HoldPicked(s.group, picked[:row]); err != nil {
				return false, err
			}
			spare, s.group.Staged, picked = append(spare, picked[:row]...), append(s.group.Staged, picked[:row]...), picked[row:]
		}
	}
	slices.SortFunc(spare, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	for i, node := range unsettled {
		s.give(node, spare[i])
	}
	return true, nil
}

// assign gives the nodes their addresses and frees the others. It takes over those of other
// claims as far as there is room, and reports whether that was all.
func (s *groupStep) assign() (isDone bool, err error) {
	before, taken := *s.group, map[*model.Claim][]netip.Prefix{}
	s.group.Nodes, s.group.Blocks, s.group.Staged, isDone = nil, []netip.Prefix{}, nil, true
	for _, node := range s.request.Nodes {
		block := s.addresses[node]
		if source := s.sources[block]; source != nil {
			if !s.tx.HasRoom() {
				isDone = false
				continue
			}
			if taken[source] = append(taken[source], block); !source.IsGroup() {
				err = s.tx.Delete(source, model.EventReleased)
			}
			if err = cmp.Or(err, s.tx.Hold(s.group, []netip.Prefix{block})); err != nil {
				return false, err
			}
		}
		s.group.Nodes, s.group.Blocks = append(s.group.Nodes, node), append(s.group.Blocks, block)
	}
	for source, blocks := range taken {
		if err := s.shrink(source, blocks); err != nil {
			return false, err
		}
	}
	leaving := before.Keeping(func(block netip.Prefix) bool { return s.nodeAt[block] == "" })
	if joining := len(except(s.group.Blocks, before.Blocks)); joining > 0 && joining+len(leaving.Blocks) > model.MaxEntries {
		// So many events do not fit in one transaction, so the old nodes leave in the next.
		for i, node := range leaving.Nodes {
			if !s.addresses[node].IsValid() {
				s.group.Nodes, s.group.Blocks = append(s.group.Nodes, node), append(s.group.Blocks, leaving.Blocks[i])
				s.give(node, leaving.Blocks[i])
				isDone = false
			}
		}
	}
	return isDone, s.freeUnused(&before)
}

// shrink takes blocks out of the record of a retained group.
func (s *groupStep) shrink(source *model.Claim, blocks []netip.Prefix) error {
	if !source.IsGroup() {
		return nil
	}
	left := addrs.SetOfPrefixes(except(source.Blocks, blocks)...)
	if len(left) == 0 {
		return s.tx.Delete(source, model.EventReleased)
	}
	return s.tx.Put(source, source.Keeping(func(block netip.Prefix) bool { return left.Covers(addrs.One(block.Addr())) }))
}

func (s *groupStep) freeUnused(before *model.Claim) error {
	s.group.Removed = slices.DeleteFunc(s.group.Removed, func(n model.RemovedNode) bool { return s.nodeAt[n.Block] != "" })
	until := s.tx.Clock().Later().Add(model.RemovedNodeGrace)
	for i, block := range before.Blocks {
		if s.nodeAt[block] == "" {
			s.group.Removed = append(s.group.Removed, model.RemovedNode{Name: before.Nodes[i], Block: block, Until: until})
		}
	}
	// A node that is forgotten here still has its address reserved, only not for itself.
	s.group.Removed = s.group.Removed[max(len(s.group.Removed)-model.MaxEntries, 0):]
	return s.tx.Free(s.id, except(before.AllBlocks(), s.group.Blocks), model.RestAfterRemoval)
}
