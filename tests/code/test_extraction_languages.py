"""One idiomatic file in each language, and the table in the manual."""

from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sia.code import grammars
from sia.code.extraction import extract
from sia.code.facts import pack, unpack
from sia.code.languages import ROWS, Languages

LANGUAGES = Languages("/project")


class Sample(NamedTuple):
    text: str
    package: str = ""
    symbols: str = ""
    imports: str = ""
    references: str = ""
    routes: str = ""


def told(facts):
    return {
        "package": facts.package,
        "symbols": "; ".join(f"{s.kind} {s.qualified} {s.line}-{s.end_line}" for s in facts.symbols),
        "imports": "; ".join(f"{i.kind} {i.module}|{i.name}|{i.alias}" for i in facts.imports),
        "references": "; ".join(
            sorted({f"{r.kind} {r.receiver}{r.receiver and '.'}{r.name}" for r in facts.references})
        ),
        "routes": "; ".join(" ".join(route[:3]).strip() for route in facts.routes),
    }


SAMPLES = {
    "python": Sample(
        """\
import a.b, os as o
from ..x import y as z, w
from . import y
from m import *
LIMIT = 3
@register
class Order(base.Model, Generic[T], metaclass=Meta):
    price: int = 0
    @property
    # why
    def total(self):
        local = os.path.join("é")
        return self.sum(make().items())
@app.route("/orders", methods=["GET", "POST"])
@login()
def orders(): requests.get("/x")
@router.delete("/orders/{id}")
async def drop(id): cache.get("key")
@mock.patch("a.b")
def test_total(): pass
urlpatterns = [path("a/", views.home), url(r"^b$", Cart.as_view(), name="b"), path("c/", include("c.urls"))]
""",
        symbols="""constant LIMIT 5-5; class Order 6-13; field Order.price 8-8; method Order.total 9-13;
            function orders 14-16; function drop 17-18; test test_total 19-20;
            variable urlpatterns 21-21""",
        imports="import a.b||a.b; import os||o; import ..x|y|z; import ..x|w|w; import .|y|y; import m|*|",
        references="""call ?.items; call Cart.as_view; call app.route; call cache.get; call include; call login;
            call make; call mock.patch; call os.path.join; call path; call property; call register;
            call requests.get; call router.delete; call self.sum; call url; extends Generic;
            extends base.Model""",
        routes="""GET /orders orders; POST /orders orders; DELETE /orders/{id} drop; ANY a/ views.home;
            ANY ^b$ Cart; ANY c/""",
    ),
    "javascript": Sample(
        """\
import d, {a as b, c} from "m";
import * as n from "n";
import "./side.css";
export {x as y, z} from "./x";
export * from "./all";
const fs = require("fs"), {join, sep: s} = require("path"), E = require("events").Emitter;
const LIMIT = 3;
export const total = (items) => { const local = 1; return items.map(price); };
class Cart extends shop.Base { count = 0; add = () => {}; clear() { this.items.pop(); new Map(); } }
Cart.prototype.size = function () { import("./lazy"); };
module.exports.load = function () {};
exports.save = () => {};
res.send = function send() {};
const api = { list() {}, find: function () {} };
export default function () { return <Cart.Row><div/><Item/></Cart.Row>; }
app.get("/orders", auth, orders.list);
router.post("/orders", (req, res) => {});
map.get("key"); axios.get("/x", config);
describe("cart", () => { it.only("adds", async () => { const x = 1; }); });
""",
        symbols="""constant LIMIT 7-7; function total 8-8; class Cart 9-9; field Cart.count 9-9;
            method Cart.add 9-9; method Cart.clear 9-9; method Cart.size 10-10; function load 11-11;
            function save 12-12; method res.send 13-13; variable api 14-14; method api.list 14-14;
            method api.find 14-14; function default 15-15; test cart 19-19; test cart.adds 19-19""",
        imports="""import m|default|d; import m|a|b; import m|c|c; import n||n; import ./side.css||;
            export ./x|x|y; export ./x|z|z; export ./all|*|; import fs||fs; import path|join|join;
            import path|sep|s; import events|Emitter|E; import ./lazy||""",
        references="""call Cart.Row; call Item; call Map; call app.get; call axios.get; call describe;
            call it.only; call items.map; call map.get; call require; call router.post;
            call this.items.pop; extends shop.Base""",
        routes="GET /orders orders.list; POST /orders",
    ),
    "typescript": Sample(
        """\
import type {T} from "./t";
import q = require("q");
export interface Priced extends Base<T> { price: number; total(): number }
export type Id = string;
enum State { Open }
namespace Shop { export function open() {} }
@Controller("orders")
export class Orders extends Base<T> implements Priced {
  private count = 0;
  @Get(":id")
  @Auth()
  find(id: string): Order { return this.repo?.find<Order>(id); }
  @Post()
  create() {}
}
""",
        symbols="""interface Priced 3-3; field Priced.price 3-3; method Priced.total 3-3; type Id 4-4;
            enum State 5-5; module Shop 6-6; function Shop.open 6-6; class Orders 7-15;
            field Orders.count 9-9; method Orders.find 10-12; method Orders.create 13-14""",
        imports="import ./t|T|T; import q||q",
        references="""call Auth; call Controller; call Get; call Post; call this.repo.find; extends Base;
            extends Priced""",
        routes="GET /orders/:id find; POST /orders create",
    ),
    "tsx": Sample(
        """\
import { memo } from "react";
interface Props extends Base { id: string }
export const Row = memo(({ id }: Props) => <li><Price id={id} /></li>);
test("shows a price", () => { render(<Row id="1" />); });
app.get("/", (req, res) => res.send(<Row id="1" />));
""",
        symbols="interface Props 2-2; field Props.id 2-2; function Row 3-3; test shows a price 4-4",
        imports="import react|memo|memo",
        references="""call Price; call Row; call app.get; call memo; call render; call res.send; call test;
            extends Base""",
        routes="GET /",
    ),
    "vue": Sample(
        """\
<template><Row @click="pay()" /></template>
<script setup lang="ts" generic="T extends Box<Item>">
import Row from "./Row.vue";
function pay(): void { charge(); }
</script>
""",
        symbols="function pay 4-4",
        imports="import ./Row.vue|default|Row",
        references="call charge",
    ),
    "svelte": Sample(
        """\
<script>
  import { total } from "./cart.js";
  const pay = () => total();
</script>
<button on:click={pay}>Pay</button>
""",
        symbols="function pay 3-3",
        imports="import ./cart.js|total|total",
        references="call total",
    ),
    "go": Sample(
        """\
package shop
import ("fmt"; h "net/http"; "github.com/go-chi/chi/v5")
const Limit, Low = 3, 1
var count int
type Order struct { Base; Price, Tax int }
type Priced interface { fmt.Stringer; Total() int }
type ID = string
func (o *Order) Total() int { var local = 1; return sum(o.items.Len(), local) }
func (l List[T]) Len() int { return 0 }
func Serve() {
    h.HandleFunc("GET /orders", list); r.POST("/orders", auth, api.Create); h.Get("/x"); _ = Order{}
}
func TestTotal(t *testing.T) {}
""",
        package="shop",
        symbols="""constant Limit 3-3; constant Low 3-3; variable count 4-4; class Order 5-5;
            field Order.Price 5-5; field Order.Tax 5-5; interface Priced 6-6; method Priced.Total 6-6;
            type ID 7-7; method Order.Total 8-8; method List.Len 9-9; function Serve 10-12;
            test TestTotal 13-13""",
        imports="import fmt||fmt; import net/http||h; import github.com/go-chi/chi/v5||chi",
        references="""call Order; call h.Get; call h.HandleFunc; call o.items.Len; call r.POST; call sum;
            extends Base; extends fmt.Stringer""",
        routes="GET /orders list; POST /orders api.Create",
    ),
    "rust": Sample(
        """\
use crate::a::{b, c as d, e::*, f::{self, g}};
pub use std::fmt;
mod cart;
const LIMIT: u8 = 3;
#[derive(Debug)]
pub struct Order<T> { price: T }
enum State { Open }
trait Priced: Sized { fn total(&self) -> u8; }
impl<T> Priced for Order<T> {
    fn total(&self) -> u8 { self.items.len(); Vec::<u8>::new(); sum::<u8>(); println!("x"); cart::open() }
}
macro_rules! twice { () => {} }
#[get("/orders")]
async fn list() { Router::new().route("/a", get(show).post(api::create)); }
mod tests {
    #[tokio::test]
    async fn adds() { assert_eq!(total(1), 2); }
}
""",
        symbols="""constant LIMIT 4-4; class Order 5-6; field Order.price 6-6; enum State 7-7;
            constant State.Open 7-7; interface Priced 8-8; method Priced.total 8-8;
            method Order.total 10-10; macro twice 12-12; function list 13-14; module tests 15-18;
            test tests.adds 16-17""",
        imports="""import crate::a|b|b; import crate::a|c|d; import crate::a::e|*|; import crate::a|f|f;
            import crate::a::f|g|g; export std|fmt|fmt; mod cart||cart""",
        references="""call ?.post; call ?.route; call Router.new; call Vec.new; call assert_eq; call cart.open;
            call get; call println; call self.items.len; call sum; call total; extends Priced;
            extends Sized""",
        routes="GET /orders list; POST /a api.create; GET /a show",
    ),
    "java": Sample(
        """\
package com.shop;
import a.b.C;
import static a.b.C.m;
import java.util.*;
@RequestMapping("/orders")
public class Orders extends Base<Order> implements Priced, a.Named {
    static final int LIMIT = 3;
    private Repo repo;
    Orders() { new ArrayList<String>(); }
    @GetMapping("/{id}")
    public Order find(int id) { int local = 1; return this.repo.find(check(id)); }
    @PostMapping
    void create() {}
    @RequestMapping(value = "/all", method = RequestMethod.PUT)
    void all() {}
    @Test
    void adds() {}
    enum State { OPEN }
    record Line(int price) {}
    interface Priced extends Named { int total(); }
}
""",
        package="com.shop",
        symbols="""class Orders 5-21; field Orders.LIMIT 7-7; field Orders.repo 8-8; method Orders.Orders 9-9;
            method Orders.find 10-11; method Orders.create 12-13; method Orders.all 14-15;
            test Orders.adds 16-17; enum Orders.State 18-18; constant Orders.State.OPEN 18-18;
            class Orders.Line 19-19; interface Orders.Priced 20-20; method Orders.Priced.total 20-20""",
        imports="import a.b|C|C; import a.b.C|m|m; import java.util|*|",
        references="""call ArrayList; call check; call this.repo.find; extends Base; extends Named;
            extends Priced; extends a.Named""",
        routes="GET /orders/{id} find; POST /orders create; PUT /orders/all all",
    ),
    "kotlin": Sample(
        """\
package com.shop
import a.b.C
import a.b.D as E
import a.c.*
const val LIMIT = 3
@RequestMapping("/orders")
class Orders(val repo: Repo) : Base(), Priced {
    var count = 0
    @GetMapping("/{id}")
    fun find(id: Int): Order { val local = 1; return repo.find(check(id)) }
    @Test
    fun `adds up`() {}
}
interface Priced {
    fun total(): Int
}
enum class State { OPEN }
object Shop
typealias Id = String
fun String.slug() = trim()
""",
        package="com.shop",
        symbols="""constant LIMIT 5-5; class Orders 6-13; field Orders.repo 7-7; field Orders.count 8-8;
            method Orders.find 9-10; test Orders.adds up 11-12; interface Priced 14-16;
            method Priced.total 15-15; enum State 17-17; constant State.OPEN 17-17; class Shop 18-18;
            type Id 19-19; function slug 20-20""",
        imports="import a.b|C|C; import a.b|D|E; import a.c|*|",
        references="call check; call repo.find; call trim; extends Base; extends Priced",
        routes="GET /orders/{id} find",
    ),
    "swift": Sample(
        """\
import Foundation
let limit = 3
class Order: Base, Priced {
    var price = 0
    init() {}
    func total() -> Int { let local = 1; return self.items.sum(check(local)) }
    func testTotal() {}
}
struct Line {}
enum State { case open }
protocol Priced { func total() -> Int }
extension Order { @Test func adds() {} }
typealias Id = String
""",
        symbols="""variable limit 2-2; class Order 3-8; field Order.price 4-4; method Order.init 5-5;
            method Order.total 6-6; test Order.testTotal 7-7; class Line 9-9; enum State 10-10;
            constant State.open 10-10; interface Priced 11-11; method Priced.total 11-11;
            test Order.adds 12-12; type Id 13-13""",
        imports="import Foundation||",
        references="call check; call self.items.sum; extends Base; extends Priced",
    ),
    "php": Sample(
        """\
<?php
namespace App\\Shop;
use App\\Models\\User;
use App\\Lib\\{Cart, Tax as T};
require_once 'boot.php';
const LIMIT = 3;
class Order extends Base implements Priced {
    use Sums;
    private $price = 0;
    #[Route('/a', methods: ['GET'])]
    public function total() { new Cart(); T::rate(); return $this->repo->sum(check(1)); }
    public function testTotal() {}
}
interface Priced {}
trait Sums {}
enum State { case Open; }
function open() {}
Route::get('/orders', [OrderController::class, 'index']);
Route::post('/orders', 'OrderController@store');
""",
        package="App\\Shop",
        symbols="""constant LIMIT 6-6; class Order 7-13; field Order.price 9-9; method Order.total 10-11;
            test Order.testTotal 12-12; interface Priced 14-14; class Sums 15-15; enum State 16-16;
            constant State.Open 16-16; function open 17-17""",
        imports="""import App\\Models\\User||User; import App\\Lib\\Cart||Cart; import App\\Lib\\Tax||T;
            import boot.php||""",
        references="""call Cart; call Route.get; call Route.post; call T.rate; call check; call this.repo.sum;
            extends Base; extends Priced; extends Sums""",
        routes="GET /a total; GET /orders OrderController.index; POST /orders OrderController.store",
    ),
    "ruby": Sample(
        """\
require "json"
require_relative "../cart"
module Shop
  LIMIT = 3
  class Order < Base::Model
    include Priced
    attr_reader :price, :tax
    def total
      items.sum(check(1))
      Cart.new
    end
    def self.open?; end
    def test_total; end
  end
end
RSpec.describe Order do
  it "adds" do
  end
end
Rails.application.routes.draw do
  namespace :api do
    get "/orders", to: "orders#index"
  end
  post "pay" => "payments#create"
  resources :carts
end
""",
        symbols="""module Shop 3-15; constant Shop.LIMIT 4-4; class Shop.Order 5-14;
            field Shop.Order.price 7-7; field Shop.Order.tax 7-7; method Shop.Order.total 8-11;
            method Shop.Order.open? 12-12; test Shop.Order.test_total 13-13; test Order 16-19;
            test Order.adds 17-18""",
        imports="import json||; import ../cart||",
        references="""call Cart; call RSpec.describe; call Rails.application; call Rails.application.routes;
            call Rails.application.routes.draw; call attr_reader; call check; call get; call include;
            call it; call items.sum; call namespace; call post; call require; call require_relative;
            call resources; extends Base.Model; extends Priced""",
        routes="GET /api/orders orders.index; POST pay payments.create; ANY carts carts",
    ),
    "scala": Sample(
        """\
package com.shop
import a.b.C
import a.b.{D => E, F}
import a.c._
case class Order(price: Int) extends Base with Priced {
  val tax = 1
  def total(): Int = { val local = 1; items.sum(check(local)); new Cart() }
}
trait Priced { def total(): Int }
object Shop { type Id = String }
enum State { case Open }
class OrderSuite { test("adds") { run[Int](1) } }
""",
        package="com.shop",
        symbols="""class Order 5-8; field Order.tax 6-6; method Order.total 7-7; interface Priced 9-9;
            method Priced.total 9-9; class Shop 10-10; type Shop.Id 10-10; enum State 11-11;
            class OrderSuite 12-12; test OrderSuite.adds 12-12""",
        imports="import a.b|C|C; import a.b|D|E; import a.b|F|F; import a.c|*|",
        references="call Cart; call check; call items.sum; call run; call test; extends Base; extends Priced",
    ),
    "elixir": Sample(
        """\
defmodule Shop.Order do
  alias Shop.{Cart, Tax}
  alias Shop.Repo, as: R
  import Enum
  def total(order) when is_map(order), do: Cart.sum(check(order))
  defp open do
  end
  defmacro twice(x), do: x
  scope "/api", Web do
    get "/orders", OrderController, :index
  end
  test "adds" do
  end
end
""",
        symbols="""module Shop.Order 1-14; function Shop.Order.total 5-5; function Shop.Order.open 6-7;
            macro Shop.Order.twice 8-8; test Shop.Order.adds 12-13""",
        imports="import Shop.Cart||Cart; import Shop.Tax||Tax; import Shop.Repo||R; import Enum|*|",
        references="call Cart.sum; call check; call get; call is_map; call scope; call test",
        routes="GET /api/orders OrderController",
    ),
    "dart": Sample(
        """\
import 'package:shop/cart.dart' as cart;
export 'tax.dart';
part 'b.dart';
const limit = 3;
var count = 0;
class Order extends Base with Sums implements Priced {
  int price = 0;
  Order.empty();
  int get tax => 1;
  @override
  int total() {
    var local = 1;
    return cart.sum(check(local));
  }
}
mixin Sums {}
enum State { open }
extension Slug on String {}
typedef Id = String;
void main() { test('adds', () { a.b.c(); }); }
""",
        symbols="""constant limit 4-4; variable count 5-5; class Order 6-15; field Order.price 7-7;
            method Order.empty 8-8; method Order.tax 9-9; method Order.total 10-14; class Sums 16-16;
            enum State 17-17; constant State.open 17-17; type Id 19-19; function main 20-20;
            test main.adds 20-20""",
        imports="import package:shop/cart.dart||cart; export tax.dart|*|; import b.dart||",
        references="call b.c; call cart.sum; call check; call test; extends Base; extends Priced; extends Sums",
    ),
    "c": Sample(
        """\
#include <stdio.h>
#include "cart.h"
#define LIMIT 3
#define TWICE(x) x
static int count = 0;
struct order { int price; char *name; };
typedef struct { int tax; } line;
enum state { OPEN };
int total(struct order *o);
char *name(struct order *o) { int local = 1; o->free(o); return check(local); }
""",
        symbols="""macro LIMIT 3-3; macro TWICE 4-4; variable count 5-5; class order 6-6;
            field order.price 6-6; field order.name 6-6; type line 7-7; field line.tax 7-7;
            enum state 8-8; constant state.OPEN 8-8; function total 9-9; function name 10-10""",
        imports="import stdio.h||; import cart.h||",
        references="call check; call o.free",
    ),
    "cpp": Sample(
        """\
#include <vector>
namespace shop {
class Order : public Base, ns::Priced<int> {
  int price;
  int total() const;
  Order &self() { return *this; }
  ~Order() {}
};
int Order::total() const { new Cart(); make<int>(); return std::max(items.size(), 1); }
using Id = int;
}
TEST(OrderTest, Adds) {}
""",
        symbols="""module shop 2-11; class shop.Order 3-8; field shop.Order.price 4-4;
            method shop.Order.total 5-5; method shop.Order.self 6-6; method shop.Order.~Order 7-7;
            method shop.Order.total 9-9; type shop.Id 10-10; test OrderTest.Adds 12-12""",
        imports="import vector||",
        references="call Cart; call items.size; call make; call std.max; extends Base; extends ns.Priced",
    ),
    "csharp": Sample(
        """\
using System.Linq;
using M = System.Math;
namespace Shop.Web;
[Route("api/orders")]
public class Orders : Base<Order>, IPriced {
    const int Limit = 3;
    public int Count { get; set; }
    [HttpGet("{id}")]
    public Order Find(int id) { var local = new Cart(); repo?.Save<int>(); return this.repo.Find(Check(id)); }
    [HttpPost]
    public void Create() {}
    [Fact]
    public void Adds() {}
}
interface IPriced {}
enum State { Open }
record Line(int Price);
class Boot { void Run() { app.MapGet("/ping", Ping); } }
""",
        package="Shop.Web",
        symbols="""class Orders 4-14; field Orders.Limit 6-6; field Orders.Count 7-7; method Orders.Find 8-9;
            method Orders.Create 10-11; test Orders.Adds 12-13; interface IPriced 15-15;
            enum State 16-16; constant State.Open 16-16; class Line 17-17; class Boot 18-18;
            method Boot.Run 18-18""",
        imports="import System.Linq||; import System.Math||M",
        references="""call ?.Save; call Cart; call Check; call app.MapGet; call this.repo.Find; extends Base;
            extends IPriced""",
        routes="GET /api/orders/{id} Find; POST /api/orders Create; GET /ping Ping",
    ),
    "bash": Sample(
        """\
source ./lib.sh
. "$HOME/env.sh"
LIMIT=3
export MODE=a
total() { local x=1; y=2; }
""",
        symbols="constant LIMIT 3-3; constant MODE 4-4; function total 5-5",
        imports="import ./lib.sh||; import $HOME/env.sh||",
    ),
    "lua": Sample(
        """\
local cart = require("shop.cart")
require "boot"
local M = {}
LIMIT = 3
function M.total() local x = 1 end
function M:clear() end
local function check() end
M.open = function() end
describe("cart", function() end)
""",
        symbols="""constant M 3-3; constant LIMIT 4-4; method M.total 5-5; method M.clear 6-6;
            function check 7-7; method M.open 8-8; test cart 9-9""",
        imports="import shop.cart||cart; import boot||",
    ),
    "zig": Sample(
        """\
const std = @import("std");
const limit = 3;
pub const Order = struct {
    price: u8,
    pub fn total(self: Order) u8 { const local = 1; return local; }
};
const State = enum { open };
test "adds" {}
""",
        symbols="""constant limit 2-2; class Order 3-6; field Order.price 4-4; method Order.total 5-5;
            enum State 7-7; field State.open 7-7; test adds 8-8""",
        imports="import std||std",
    ),
    "perl": Sample(
        """\
package Shop::Order;
use Shop::Cart qw(sum);
use parent 'Base';
require Shop::Tax;
use constant LIMIT => 3;
our $VERSION = 1;
sub total { my $local = 1; }
""",
        package="Shop::Order",
        symbols="module Shop.Order 1-1; constant LIMIT 5-5; constant VERSION 6-6; function total 7-7",
        imports="import Shop::Cart||; import Base||; import Shop::Tax||",
    ),
    "ocaml": Sample(
        """\
open Shop.Cart
let limit = 3
type state = Open
exception Empty
module Order = struct
  let total items = let local = 1 in local
end
module type PRICED = sig val total : int -> int end
let f = fun x -> x
""",
        symbols="""variable limit 2-2; type state 3-3; type Empty 4-4; module Order 5-7;
            function Order.total 6-6; interface PRICED 8-8; method PRICED.total 8-8; function f 9-9""",
        imports="import Shop.Cart|*|",
    ),
    "haskell": Sample(
        """\
module Shop.Order where
import qualified Data.Map as M
import Data.List (sort, nub)
data State = Open | Closed
newtype Id = Id Int
type Price = Int
class Priced a where
  price :: a -> Int
total :: [Int] -> Int
total [] = 0
total xs = local where local = 1
limit = 3
""",
        package="Shop.Order",
        symbols="""type State 4-4; type Id 5-5; type Price 6-6; interface Priced 7-8; method Priced.price 8-8;
            function total 9-11; function limit 12-12""",
        imports="import Data.Map||M; import Data.List||",
    ),
    "sql": Sample(
        """\
CREATE TABLE IF NOT EXISTS shop."orders" (
  id int PRIMARY KEY,
  price int
);
CREATE VIEW totals AS SELECT 1;
CREATE MATERIALIZED VIEW sums AS SELECT 1;
CREATE TYPE state AS ENUM ('open');
CREATE FUNCTION total() RETURNS int AS $$ SELECT 1 $$ LANGUAGE sql;
""",
        symbols="""table orders 1-4; field orders.id 2-2; field orders.price 3-3; table totals 5-5;
            table sums 6-6; type state 7-7; function total 8-8""",
    ),
    "prisma": Sample(
        """\
datasource db {
  provider = "postgresql"
}
model Order {
  id    Int @id // the key
  state State
  @@index([state])
}
enum State {
  OPEN
}
""",
        symbols="""model Order 4-8; field Order.id 5-5; field Order.state 6-6; enum State 9-11;
            constant State.OPEN 10-10""",
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_gives_its_definitions_imports_calls_and_routes(name):
    expected = {
        key: " ".join(value.split()) for key, value in SAMPLES[name]._asdict().items() if key != "text"
    }
    facts = extract(LANGUAGES.named(name), SAMPLES[name].text)
    assert told(facts) == expected
    assert not facts.has_errors


@pytest.mark.parametrize("name", ["python", "javascript", "typescript", "go"])
def test_a_first_file_reads_the_same_with_part_of_the_query(name, monkeypatch):
    language = LANGUAGES.named(name)
    for line in SAMPLES[name].text.splitlines():
        monkeypatch.setattr(grammars, "_left_out", {})
        first = extract(language, line)
        monkeypatch.setattr(grammars, "_left_out", {language: ()})
        assert extract(language, line) == first


def test_the_manual_says_what_each_language_gives():
    manual = (Path(__file__).parents[2] / "docs/languages.md").read_text()
    for language, marks in ROWS:
        files = " ".join(f"`{mark}`" for mark in marks.split() if not mark.startswith("#!"))
        if not language.grammar and language.name != "prisma":
            assert f"| {language.name} | {files} |\n" in manual
            continue
        sample = SAMPLES[language.name]
        gives = (sample.symbols, sample.imports, "call " in sample.references, "test " in sample.symbols)
        cells = " | ".join("yes" if each else "no" for each in gives)
        start = f"| {language.name} | {files} | {cells} | "
        assert start in manual
        assert (start + "no |" not in manual) == bool(sample.routes)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 900), st.integers(0, 40), st.text(max_size=6))
def test_a_damaged_file_still_gives_sound_facts(name, start, length, noise):
    whole = SAMPLES[name].text
    start %= len(whole)
    text = whole[:start] + noise + whole[start + length :]
    facts = extract(LANGUAGES.named(name), text)
    last = text.count("\n") + 1
    assert all(each.name and 1 <= each.line <= each.end_line <= last for each in facts.symbols)
    assert all(1 <= each.line <= last for each in (*facts.imports, *facts.references, *facts.routes))
    assert [each.line for each in facts.symbols] == sorted(each.line for each in facts.symbols)
    assert unpack(pack(facts)) == facts
