<?php
// Stand-ins for what the snippet calls. The cart holds product 100, and product 102 has a password.
function add_filter( $name, $callback ) { $GLOBALS['hooks'][ $name ] = $callback; }
function add_action( $name, $callback ) { add_filter( $name, $callback ); }
function filtered( $name, ...$given ) { return $GLOBALS['hooks'][ $name ]( ...$given ); }
function did_action( $name ) { return 1; }
function post_password_required( $id ) { return 102 === $id; }
function get_queried_object_id() { return 7; }
function esc_html( $text ) { return htmlspecialchars( $text ); }
function get_post_meta( $id, $key ) { return array( $id, $key ) === array( 100, 'eccr_cart_reasons' ) ? 'sku-101: Hold <it> down.' : ''; }
function WC() { return (object) array( 'cart' => new class { function get_cart() { return array( array( 'product_id' => 100 ) ); } } ); }
function wc_get_product( $id ) {
	return new class( $id ) {
		function __construct( public $id ) {}
		function get_id() { return $this->id; }
		function get_sku() { return "sku-$this->id"; }
	};
}
function collection( $name ) {
	return array( 'attrs' => array( 'collection' => "woocommerce/product-collection/$name", 'query' => array( 'orderBy' => 'title' ) ) );
}

require $argv[1];

foreach ( array( 'upsells', 'cross_sells' ) as $slot ) {
	echo filtered( "woocommerce_{$slot}_orderby", 'rand' ), ' ', filtered( "woocommerce_{$slot}_order", 'desc' ), ' ';
}
echo filtered( 'render_block_data', collection( 'cross-sells' ) )['attrs']['query']['orderBy'], ' ';
echo filtered( 'render_block_data', collection( 'featured' ) )['attrs']['query']['orderBy'], "\n";
echo implode( ',', filtered( 'woocommerce_product_get_cross_sell_ids', array( 101, 102, 103 ) ) ), "\n";
$items = '<li class="post-101 product"><h2>Pegs</h2></li><li class="post-103 product"><h2>Lamp</h2></li>';
echo filtered( 'render_block_woocommerce/product-collection', $items, collection( 'cross-sells' ) ), "\n";
