package ipam

import (
	"context"
	"io"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Backup is an export that has been read and found whole and consistent.
type Backup = ledger.Backup

// ReadBackup reads what Export wrote.
func ReadBackup(r io.Reader) (*Backup, error) { return ledger.ReadBackup(r) }

// Export writes every pool and claim as lines of JSON.
func (s *Service) Export(ctx context.Context, w io.Writer, progress func()) (model.Totals, error) {
	return s.ledger.Export(ctx, w, progress)
}

// Import adds a backup's pools and claims to the store, with their ids.
func (s *Service) Import(ctx context.Context, b *Backup, progress func()) (model.Imported, error) {
	return s.ledger.Import(ctx, b, progress)
}

// Check verifies every pool against its claims.
func (s *Service) Check(ctx context.Context, progress func()) (model.Checkup, error) {
	return s.ledger.Check(ctx, progress)
}

// Repair rebuilds what derives from the claims and definitions.
func (s *Service) Repair(ctx context.Context, problems []model.Problem) error {
	return s.ledger.Repair(ctx, problems)
}
