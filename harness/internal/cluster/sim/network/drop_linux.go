package network

import (
	"crypto/rand"
	"encoding/binary"
	"net/netip"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// Offsets in an IPv4 header.
const (
	sourceOffset      = 12
	destinationOffset = 16
)

// drop adds a table of its own, so that faults can overlap and end in any order.
func (ns *Namespace) drop(flows []flow, percent float64) (func() error, error) {
	conn, err := nftables.New(nftables.WithNetNSFd(int(ns.file.Fd())))
	if err != nil {
		return nil, err
	}
	table := conn.AddTable(&nftables.Table{Family: nftables.TableFamilyIPv4, Name: "drop-" + rand.Text()})
	for name, hook := range map[string]*nftables.ChainHook{"in": nftables.ChainHookInput, "out": nftables.ChainHookPostrouting} {
		chain := conn.AddChain(&nftables.Chain{
			Name: name, Table: table, Type: nftables.ChainTypeFilter, Hooknum: hook, Priority: nftables.ChainPriorityFilter,
		})
		for _, flow := range flows {
			from, err := among(conn, table, sourceOffset, flow.from)
			if err != nil {
				return nil, err
			}
			to, err := among(conn, table, destinationOffset, flow.to)
			if err != nil {
				return nil, err
			}
			rule := append(from, to...)
			if hook == nftables.ChainHookInput {
				rule = append(rule, notLoopback()...) // those have had their chance on the way out
			}
			rule = append(append(rule, chance(percent)...), &expr.Verdict{Kind: expr.VerdictDrop})
			conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: rule})
		}
	}
	return func() error {
		conn.DelTable(table)
		return conn.Flush()
	}, conn.Flush()
}

func among(conn *nftables.Conn, table *nftables.Table, offset uint32, addresses []netip.Addr) ([]expr.Any, error) {
	if len(addresses) == 0 {
		return nil, nil
	}
	var elements []nftables.SetElement
	for _, address := range addresses {
		elements = append(elements, nftables.SetElement{Key: address.AsSlice()})
	}
	set := &nftables.Set{Table: table, Anonymous: true, Constant: true, KeyType: nftables.TypeIPAddr}
	if err := conn.AddSet(set, elements); err != nil {
		return nil, err
	}
	return []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: offset, Len: 4},
		&expr.Lookup{SourceRegister: 1, SetName: set.Name, SetID: set.ID},
	}, nil
}

func notLoopback() []expr.Any {
	return []expr.Any{
		&expr.Meta{Key: expr.MetaKeyIIF, Register: 1},
		&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: binary.NativeEndian.AppendUint32(nil, uint32(loopback().Attrs().Index))},
	}
}

func chance(percent float64) []expr.Any {
	const steps = 1_000_000
	if percent >= 100 {
		return nil
	}
	return []expr.Any{
		&expr.Numgen{Register: 1, Type: unix.NFT_NG_RANDOM, Modulus: steps},
		// A comparison reads bytes from the left.
		&expr.Byteorder{SourceRegister: 1, DestRegister: 1, Op: expr.ByteorderHton, Len: 4, Size: 4},
		&expr.Cmp{Op: expr.CmpOpLt, Register: 1, Data: binary.BigEndian.AppendUint32(nil, uint32(percent/100*steps))},
	}
}
